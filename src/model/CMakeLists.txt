be_layer(be_model advice.c curve.c learner.c placement.c plan.c predict.c profile.c race.c USES be_base)
