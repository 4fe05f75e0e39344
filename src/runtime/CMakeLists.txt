file(GLOB sources CONFIGURE_DEPENDS card/*.c route/*.c)
be_layer(be_runtime ledger.c machine.c process.c settings.c ${sources}
         USES be_model be_check be_store)

be_layer(be_store account_json.c named_profile.c profile_json.c store.c USES be_runtime be_json)

add_subdirectory(library)

file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
foreach(profile IN LISTS profiles)
    get_filename_component(name "${profile}" NAME)
    configure_file("${profile}" "${PROJECT_BINARY_DIR}/share/breakeven/profiles/${name}" COPYONLY)
endforeach()
