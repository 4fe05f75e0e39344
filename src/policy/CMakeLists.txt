file(GLOB sources CONFIGURE_DEPENDS *.c)
be_layer(be_policy ${sources} USES be_routines)
