find_library(BE_SYSTEM_BLAS blas REQUIRED)
add_executable(example_products products.c)
target_link_libraries(example_products PRIVATE ${BE_SYSTEM_BLAS} m)

add_executable(example_first_product first_product.c)
target_link_libraries(example_first_product PRIVATE breakeven)

add_executable(example_rnn rnn.c)
target_link_libraries(example_rnn PRIVATE breakeven m)

add_subdirectory(timer)
add_subdirectory(trace)
