# The programs and libraries that the black-box tests run under the drop-in.
find_library(BE_SYSTEM_BLAS blas REQUIRED)
find_library(BE_WIDE_BLAS libopenblas64.so.0 REQUIRED)
find_path(BE_NETLIB xblat3d PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas REQUIRED)
enable_language(Fortran)

# A machine with a card may lack netlib's testers and the reference BLAS, so they travel.
configure_file(${BE_NETLIB}/libblas.so.3 ${PROJECT_BINARY_DIR}/tests/netlib/libblas.so.3 COPYONLY)
foreach(type s d c z)
    foreach(file xblat3${type} ${type}blat3.in x${type}cblat3 ${type}in3)
        configure_file(${BE_NETLIB}/${file} ${PROJECT_BINARY_DIR}/tests/netlib/${file} COPYONLY)
    endforeach()
endforeach()

function(dropin_client name)
    add_executable(client_${name} ${ARGN})
    be_test_only(client_${name})
    target_link_libraries(client_${name} PRIVATE ${BE_SYSTEM_BLAS} Threads::Threads m ${CMAKE_DL_LIBS})
endfunction()

dropin_client(steps clients/steps.c clients/exact.c)
dropin_client(traces clients/traces.c clients/exact.c)
dropin_client(bad_arguments clients/bad_arguments.c)
dropin_client(fortran clients/products.f90)
set_target_properties(client_bad_arguments PROPERTIES ENABLE_EXPORTS ON)

# Stand-ins for other people's libraries. Tail calls need optimisation, and no instrumentation.
function(dropin_library name source)
    add_library(${name} SHARED ${source})
    be_test_only(${name})
    target_compile_options(${name} PRIVATE -O2 -fno-sanitize=all -fvisibility=default)
    target_compile_definitions(${name} PRIVATE ${ARGN})
endfunction()

function(dropin_toy_blas name bits prefix fortran_suffix cblas_suffix)
    dropin_library(toy_${name} clients/toy_blas.c INTEGER=int${bits}_t PREFIX=${prefix}
                   FORTRAN_SUFFIX=${fortran_suffix} CBLAS_SUFFIX=${cblas_suffix})
endfunction()

dropin_toy_blas(narrow 32 "" _ "")
dropin_toy_blas(wide 64 "" _ "")
dropin_toy_blas(suffixed 64 "" _64_ 64_)
dropin_toy_blas(index64 64 "" _64_ _64)
dropin_toy_blas(scipy 32 scipy_ _ "")
dropin_toy_blas(scipy64 64 scipy_ _64_ 64_)

function(dropin_caller name bits blas)
    dropin_library(caller_${name} clients/caller.c INTEGER=int${bits}_t)
    target_link_libraries(caller_${name} PRIVATE ${blas})
endfunction()

dropin_caller(system_narrow 32 ${BE_SYSTEM_BLAS})
dropin_caller(system_wide 64 ${BE_WIDE_BLAS})
dropin_caller(toy_narrow 32 toy_narrow)
dropin_caller(toy_wide 64 toy_wide)
