be_layer(be_dqmc_run address_limit.c archive.c bins.c channel.c checkpoint.c choice.c fields.c job.c
         mixing.c outputs.c ranks.c results.c run.c simulation.c standby.c state.c sweep_loop.c
         trials.c tuning.c worker.c worker_pool.c
         USES be_dqmc_measure be_dqmc_engine be_dqmc_model be_timing be_json)

option(BE_HDF5 "Build the module for checkpoints and HDF5 results, if HDF5 is there" ON)
option(BE_MPI "Build the module for runs under mpirun, if MPI is there" ON)

# Each library is linked by one small module, which is loaded on need.
function(be_optional_module name is_wanted)
    if(is_wanted)
        pkg_search_module(BE_${name} QUIET IMPORTED_TARGET ${ARGN})
    endif()
    if(is_wanted AND BE_${name}_FOUND)
        add_library(breakeven_${name} MODULE ${name}/module.c)
        target_link_libraries(breakeven_${name} PRIVATE PkgConfig::BE_${name})
    else()
        message(STATUS "Building dqmc without ${name}")
        file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libbreakeven_${name}.so)
    endif()
endfunction()

be_optional_module(hdf5 ${BE_HDF5} hdf5-serial hdf5)
be_optional_module(mpi ${BE_MPI} mpi-c ompi-c mpich)
