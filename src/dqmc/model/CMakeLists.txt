be_layer(be_dqmc_model bonds.c classes.c frame.c gauge.c geometry.c geometry_file.c hubbard.c input.c
         input_lattice.c keys.c kpoints.c lattice.c notes.c projector.c rectangle.c sections.c
         supercell.c symmetry.c text.c
         USES be_base)
