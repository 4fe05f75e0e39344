/* Lists the tiles that BE_KERNEL_NAME would run. */

#define JOIN(name, suffix) name##suffix
#define PLANNER_OF(name) JOIN(name, _plan)

static void list_tiles(be_small_plan *plan)
{
    const be_gemm_args *call = &plan->batch.first;
    const int64_t total = call->m * PARTS;
    const int64_t b_next = (call->op_b == BE_OP_NONE ? call->ldb : 1) * ELEMENT_BYTES;
    int64_t count = 0;
    for (int64_t done = 0; done < total;) {
        const int64_t vectors = next_piece(vectors_in(total - done), MOST_VECTORS);
        const int64_t height = be_min(total - done, vectors * LANES);
        const int64_t above_bytes = done * (int64_t)sizeof(real);
        for (int64_t j = 0; j < call->n;) {
            if (count == BE_MOST_SMALL_STEPS || vectors < 1 || vectors > MOST_VECTORS)
                return;
            const int64_t columns = next_piece(call->n - j, widest[vectors - 1]);
            plan->steps[count++] =
                (be_small_step){tiles[vectors - 1][columns - 1], above_bytes, j * b_next,
                                above_bytes + j * call->ldc * ELEMENT_BYTES, height};
            j += columns;
        }
        done += height;
    }
    plan->step_count = count;
}

be_small_planner PLANNER_OF(BE_KERNEL_NAME), PLANNER_OF(BE_KERNEL_NARROWER);

void PLANNER_OF(BE_KERNEL_NAME)(be_small_plan *plan)
{
    const be_gemm_args *call = &plan->batch.first;
    plan->unplanned = BE_KERNEL_NAME;
    if (is_short(call)) {
        PLANNER_OF(BE_KERNEL_NARROWER)(plan);
    } else if (!is_one_block(call) || call->op_a != BE_OP_NONE || is_worth_packing(call)) {
        return;
    } else if (is_shallow(call)) {
        plan->steps[0] = (be_small_step){.tile = shallows[call->k - 1], .height = call->m};
        plan->step_count = 1;
    } else {
        list_tiles(plan);
    }
}
