be_layer(be_store machine.c named_profile.c profile_json.c store.c USES be_device be_json)

file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
foreach(profile IN LISTS profiles)
    get_filename_component(name "${profile}" NAME)
    configure_file("${profile}" "${PROJECT_BINARY_DIR}/share/breakeven/profiles/${name}" COPYONLY)
endforeach()
