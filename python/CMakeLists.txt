# With PYTHONPATH=build/python, the package works from the build folder.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} breakeven/*.py)
foreach(source IN LISTS sources)
    configure_file(${source} ${source} COPYONLY)
endforeach()

# The rest of a wheel. It can hold no links, so each library has one name.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
set(plugins)
foreach(name cuda dqmc_cuda experiments trace hdf5 mpi)
    if(TARGET breakeven_${name})
        list(APPEND plugins breakeven_${name})
    endif()
endforeach()
add_custom_target(breakeven_wheel)
add_dependencies(breakeven_wheel breakeven_command breakeven_blas ${plugins})
install(TARGETS breakeven_command RUNTIME DESTINATION bin ${in_wheel})
install(TARGETS breakeven_worker ${plugins}
        RUNTIME DESTINATION lib ${in_wheel} LIBRARY DESTINATION lib ${in_wheel})
install(PROGRAMS $<TARGET_FILE:breakeven_blas> DESTINATION lib RENAME libbreakeven_blas.so
        ${in_wheel})
install(DIRECTORY ../profiles DESTINATION share/breakeven ${in_wheel})

# The command takes jansson along, in a folder where no other program looks.
set_target_properties(breakeven_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib/breakeven)
get_filename_component(jansson "${JANSSON_LINK_LIBRARIES}" REALPATH)
install(FILES ${jansson} DESTINATION lib/breakeven RENAME libjansson.so.4 ${in_wheel})
find_file(BE_JANSSON_LICENCE NAMES libjansson4/copyright jansson/LICENSE
          PATHS /usr/share/doc /usr/share/licenses NO_DEFAULT_PATH)
if(BE_JANSSON_LICENCE)
    install(FILES ${BE_JANSSON_LICENCE} DESTINATION lib/breakeven RENAME jansson-licence
            ${in_wheel})
endif()
