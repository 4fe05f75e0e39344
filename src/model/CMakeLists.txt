be_layer(be_model advice.c curve.c learner.c placement.c plan.c precision.c predict.c
         predict_split.c profile.c race.c split.c USES be_base)
