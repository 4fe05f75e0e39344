file(GLOB sources CONFIGURE_DEPENDS *.c)
be_layer(be_account ${sources} USES be_policy be_json)
