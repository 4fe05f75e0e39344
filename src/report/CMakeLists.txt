be_layer(be_report fields.c report.c text.c USES be_json)
