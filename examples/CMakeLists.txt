find_library(BE_SYSTEM_BLAS blas REQUIRED)
add_executable(example_products products.c)
target_link_libraries(example_products PRIVATE ${BE_SYSTEM_BLAS} m)

foreach(part timer trace)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
        add_subdirectory(${part})
    endif()
endforeach()
