be_layer(be_timing lap.c measure.c region_table.c regions.c waiting.c USES be_base)
