# Apart, because it also runs inside the traced program, which must not get our jansson.
be_layer(be_trace_journal journal.c USES be_base)

be_layer(be_trace diagnosis.c fill.c names.c report.c summary.c timeline.c
         USES be_trace_journal be_json)
