be_layer(be_model advice.c curve.c halves.c learner.c placement.c plan.c precision.c predict.c
         predict_call.c predict_split.c profile.c race.c recent.c saving.c split.c trust.c
         USES be_base)
