be_layer(be_base error.c files.c gemm.c memory.c ranks.c routines.c scalar.c shared_memory.c
         text_stream.c threads.c words.c
         USES Threads::Threads ${CMAKE_DL_LIBS} m)

# Apart, because the drop-in must not bring jansson into the program's namespace.
be_layer(be_json json.c USES be_base PkgConfig::JANSSON)
