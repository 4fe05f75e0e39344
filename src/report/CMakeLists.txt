be_layer(be_report
         axis.c bars.c bench.c conclusions.c dqmc.c dqmc_speed.c estimate.c fields.c figure.c
         image.c library_suites.c page.c plot.c ranks.c report.c rows.c run.c run_gain.c scan.c
         style.c suites.c table.c text.c trace.c
         USES be_account)
