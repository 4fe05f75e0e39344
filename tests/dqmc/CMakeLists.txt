add_subdirectory(model)
add_subdirectory(engine)
add_subdirectory(run)
