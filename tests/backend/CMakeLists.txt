# Each candidate is a test of its own, so that one which cannot run here shows as skipped.
function(be_exam program)
    cmake_parse_arguments(PARSE_ARGV 1 exam "" "" CANDIDATES)
    foreach(candidate ${exam_CANDIDATES})
        set(name test_${program}_${candidate})
        be_test(${name} ${program}_main.c USES be_exams)
        target_compile_definitions(${name} PRIVATE CANDIDATE="${candidate}")
    endforeach()
endfunction()

add_library(be_exams STATIC device_exam.c device_session.c gemm_exam.c)
target_link_libraries(be_exams PUBLIC be_test_support be_backend PkgConfig::CMOCKA)

be_exam(cpu CANDIDATES blas plain avx2 avx512)
be_exam(device CANDIDATES sim cuda)
if(TARGET breakeven_cuda)
    add_dependencies(test_device_cuda breakeven_cuda)
    add_library(mock_driver MODULE mock_driver.c mock_driver_rest.c)
    target_include_directories(mock_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(mock_driver PRIVATE be_base)
    set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)
endif()

be_test(test_copy test_copy.c USES be_test_support be_backend)
be_test(test_sim test_sim.c USES be_exams)
be_test(test_solver_length test_solver_length.c)
