file(GLOB sources CONFIGURE_DEPENDS *.c)
be_layer(be_routines ${sources} USES be_base)
