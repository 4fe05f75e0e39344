file(GLOB sources CONFIGURE_DEPENDS *.c)
be_layer(be_dispatch ${sources} USES be_store be_account)
