file(GLOB sources CONFIGURE_DEPENDS *.c)
be_layer(be_library ${sources} USES be_store be_timing)
