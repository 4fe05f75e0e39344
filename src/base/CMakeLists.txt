be_layer(be_base block_cache.c elf.c error.c files.c memory.c processes.c ranks.c scalar.c
         shared_memory.c text_stream.c thread_pool.c threads.c words.c
         USES Threads::Threads ${CMAKE_DL_LIBS} m)

be_layer(be_json json.c USES be_base PkgConfig::JANSSON)

# What runs inside other people's programs links this too, and then needs nothing of jansson.
file(GLOB sources CONFIGURE_DEPENDS private_json/*.c)
add_library(be_private_json OBJECT ${sources})
target_include_directories(be_private_json PRIVATE ${JANSSON_INCLUDE_DIRS})
