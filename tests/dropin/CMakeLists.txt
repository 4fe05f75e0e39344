# The programs and libraries that the black-box tests run under the drop-in.
find_library(BE_SYSTEM_BLAS blas REQUIRED)
find_library(BE_ILP64_BLAS libopenblas64.so.0 REQUIRED)
find_path(BE_NETLIB xblat3d PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas REQUIRED)
find_path(BE_LAPACK_TESTS xlintstd PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack REQUIRED)
enable_language(Fortran)

# A machine with a GPU may lack netlib's testers, LAPACK's, and the reference BLAS, so they travel.
configure_file(${BE_NETLIB}/libblas.so.3 ${PROJECT_BINARY_DIR}/tests/netlib/libblas.so.3 COPYONLY)
foreach(type s d c z)
    foreach(file xblat3${type} ${type}blat3.in x${type}cblat3 ${type}in3
                 xblat2${type} ${type}blat2.in x${type}cblat2 ${type}in2)
        configure_file(${BE_NETLIB}/${file} ${PROJECT_BINARY_DIR}/tests/netlib/${file} COPYONLY)
    endforeach()
    foreach(file xlintst${type} ${type}test.in xeigtst${type} ${type}sg.in ${type}ed.in)
        configure_file(${BE_LAPACK_TESTS}/${file} ${PROJECT_BINARY_DIR}/tests/lapack/${file} COPYONLY)
    endforeach()
endforeach()
foreach(file sep.in svd.in liblapack.so.3 ../libtmglib.so.3 ../libgfortran.so.5 ../libquadmath.so.0)
    get_filename_component(name ${file} NAME)
    configure_file(${BE_LAPACK_TESTS}/${file} ${PROJECT_BINARY_DIR}/tests/lapack/${name} COPYONLY)
endforeach()

function(dropin_client name)
    add_executable(client_${name} ${ARGN})
    be_test_only(client_${name})
    target_link_libraries(client_${name} PRIVATE ${BE_SYSTEM_BLAS} Threads::Threads m ${CMAKE_DL_LIBS})
endfunction()

# Under ASan, harness.py looks for leaks only in the programs that have such a file.
foreach(program breakeven client_steps client_traces client_bad_arguments client_routines client_owners)
    file(WRITE ${PROJECT_BINARY_DIR}/tests/bin/${program}.asan "detect_leaks=1\n")
endforeach()

dropin_client(steps clients/steps.c clients/exact.c)
dropin_client(changing clients/changing.c clients/changes.c clients/exact.c)
dropin_client(traces clients/traces.c clients/exact.c)
dropin_client(bad_arguments clients/bad_arguments.c)
dropin_client(routines clients/routines.c)
target_link_libraries(client_routines PRIVATE be_test_support)
dropin_client(owners clients/owners.c)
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

dropin_toy_blas(lp64 32 "" _ "")
dropin_toy_blas(ilp64 64 "" _ "")
# It has only the older kind of hash table.
target_link_options(toy_ilp64 PRIVATE LINKER:--hash-style=sysv)
dropin_toy_blas(suffixed 64 "" _64_ 64_)
dropin_toy_blas(index64 64 "" _64_ _64)
dropin_toy_blas(scipy 32 scipy_ _ "")
dropin_toy_blas(scipy64 64 scipy_ _64_ 64_)

function(dropin_caller name bits blas)
    dropin_library(caller_${name} clients/caller.c INTEGER=int${bits}_t)
    target_link_libraries(caller_${name} PRIVATE ${blas})
endfunction()

dropin_caller(system_lp64 32 ${BE_SYSTEM_BLAS})
dropin_caller(system_ilp64 64 ${BE_ILP64_BLAS})
dropin_caller(lapack_lp64 32 "${BE_SYSTEM_LAPACK};${BE_SYSTEM_BLAS}")
dropin_caller(lapack_ilp64 64 ${BE_ILP64_BLAS})
foreach(width lp64 ilp64)
    target_compile_definitions(caller_lapack_${width} PRIVATE WITH_LAPACK)
endforeach()
dropin_caller(toy_lp64 32 toy_lp64)
dropin_caller(toy_ilp64 64 toy_ilp64)
target_link_options(caller_toy_lp64 PRIVATE LINKER:-z,relro LINKER:-z,now)

dropin_library(constructor "clients/constructor.c;clients/exact.c")
target_link_libraries(constructor PRIVATE ${BE_SYSTEM_BLAS} Threads::Threads)
dropin_library(wrong_lapack clients/wrong_lapack.c)
dropin_library(partial_lapack clients/wrong_lapack.c LACKS_SUBSTITUTES)
dropin_library(front_plain clients/front.c)
dropin_library(front_switch clients/front.c IS_SWITCH)
dropin_library(front_mkl clients/front.c IS_MKL)
