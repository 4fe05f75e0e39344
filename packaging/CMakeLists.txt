# The programs find their plug-ins in ../lib and their profiles in ../share, so the folders are
# fixed, and the tree can be moved.
set(modules)
foreach(name cuda dqmc_cuda experiments trace hdf5 mpi)
    if(TARGET breakeven_${name})
        list(APPEND modules breakeven_${name})
        set_target_properties(breakeven_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
        install(TARGETS breakeven_${name} LIBRARY DESTINATION lib)
    endif()
endforeach()
# CMake would make room for the installed RUNPATH with colons, and to the dynamic loader an empty
# entry means the working directory.
set_target_properties(breakeven_command ${modules} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

# The same names serve find_package and FetchContent.
set_target_properties(breakeven breakeven_blas PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(breakeven_command PROPERTIES EXPORT_NAME command)
add_library(breakeven::breakeven ALIAS breakeven)
add_executable(breakeven::command ALIAS breakeven_command)
install(TARGETS breakeven breakeven_command EXPORT breakeven
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS breakeven_blas breakeven_worker LIBRARY DESTINATION lib RUNTIME DESTINATION lib)
install(EXPORT breakeven NAMESPACE breakeven:: FILE breakeven-config.cmake
        DESTINATION lib/cmake/breakeven)
if(NOT BE_IS_TOP_LEVEL)
    add_dependencies(breakeven_command breakeven_blas ${modules})
    if(TARGET breakeven_cuda)
        add_dependencies(breakeven breakeven_cuda)
    endif()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(breakeven-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(breakeven.pc.in breakeven.pc @ONLY)
add_custom_command(OUTPUT breakeven.1
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:breakeven_command> breakeven.1
    DEPENDS breakeven_command manual.sh VERBATIM)
add_custom_target(breakeven_manual ALL DEPENDS breakeven.1)

set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/breakeven-config-version.cmake DESTINATION lib/cmake/breakeven)
install(FILES ${made}/breakeven.pc DESTINATION lib/pkgconfig)
install(FILES ${made}/breakeven.1 DESTINATION share/man/man1)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME breakeven)
install(DIRECTORY ../include/breakeven DESTINATION include)
install(DIRECTORY ../profiles DESTINATION share/breakeven)
install(DIRECTORY ../examples/dqmc DESTINATION share/breakeven/examples)
install(DIRECTORY ../docs/ DESTINATION share/doc/breakeven FILES_MATCHING PATTERN *.md PATTERN *.svg)
install(FILES ../LICENSE DESTINATION share/doc/breakeven RENAME copyright)

if(BE_IS_TOP_LEVEL)
    # Listed by hand: dpkg-shlibdeps would add what the plug-ins link, and those are optional.
    execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc)
    string(REGEX MATCH "[0-9.]+" libc "${libc}")
    set(CPACK_GENERATOR DEB)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The breakeven project")
    set(CPACK_DEBIAN_PACKAGE_SECTION math)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), libjansson4")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "hdf5-tools, openmpi-bin")
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "breakeven run -- PROGRAM speeds up an unmodified program.")
    include(CPack)
endif()
