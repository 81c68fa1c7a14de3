"""The ops that have no row in the tables, since they hold state or regions, or give no tensors.

conftest.py fails the test that is named for them unless it passes a program with each of them to
`pyir.compile` or `pyir.vjp`.
"""

_ARRAYS = "lowering/test_arrays_and_stacks.py"
_DISTRIBUTIONS = "dialects_td/test_distributions.py"
_INTERFACES = "transforms/test_interfaces.py"
_RANDOM = "dialects_td/test_random.py"
_SUMS = "dialects_td/test_sums_and_gradient_ops.py"

TESTED_ELSEWHERE = {
    f"{_ARRAYS}::test_a_copy_does_not_see_later_writes": "assign_array",
    f"{_ARRAYS}::test_arrays_of_unequal_lengths_are_summed": "add_n_array",
    f"{_ARRAYS}::test_ragged_items_are_concatenated_and_cut_again": "tensor_to_array",
    f"{_ARRAYS}::test_select_input_and_increments": "increment select_input",
    f"{_DISTRIBUTIONS}::test_binomial": "binomial",
    f"{_DISTRIBUTIONS}::test_gamma_and_dirichlet": "dirichlet standard_gamma",
    f"{_DISTRIBUTIONS}::test_poisson": "poisson",
    f"{_DISTRIBUTIONS}::test_whole_numbers_and_a_diagonal_as_paddle_saves_them": "random",
    f"{_RANDOM}::test_classes_are_drawn_by_their_weights": "gumbel_softmax multinomial",
    f"{_RANDOM}::test_continuous_distributions": (
        "gaussian_inplace rrelu truncated_gaussian_random uniform_inplace"
    ),
    f"{_RANDOM}::test_distributions[float32]": "bernoulli gaussian randint uniform",
    f"{_RANDOM}::test_a_permutation_holds_each_number_once_in_no_order": "randperm",
    f"{_SUMS}::test_a_sparse_gradient_meets_dense_ones_also_in_a_loop": "embedding_sparse_grad",
    f"{_SUMS}::test_fused_gemm_epilogue[relu]": "fused_gemm_epilogue",
    f"{_SUMS}::test_fused_gemm_epilogue_grad_goes_through_the_activation_before_x[relu]": (
        "fused_gemm_epilogue_grad"
    ),
    f"{_SUMS}::test_split_and_expand_with_their_gradient_ops": "expand_grad split_grad",
    f"{_SUMS}::test_sums_of_any_mix_of_dense_and_selected_rows[add_n_with_kernel]": (
        "add_n_with_kernel get_tensor_from_selected_rows"
    ),
    "lowering/test_resident.py::test_print_in_a_loop[resident]": "print",
    f"{_INTERFACES}::test_a_pylayer_runs_but_has_a_gradient_only_by_the_users_rule": "pylayer",
}
