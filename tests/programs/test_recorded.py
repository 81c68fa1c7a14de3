"""Programs that Paddle saved give the outputs and the gradients of its eager mode."""

import pytest
from support.recorded import NAMES, Case

import pyir


@pytest.mark.parametrize("name", NAMES)
def test_outputs_and_gradients(name):
    case = Case(name)
    case.check_forward(pyir.compile(case.program))
    if case.wrt:
        case.check_backward(pyir.compile(case.backward()))


@pytest.mark.parametrize("name", NAMES)
def test_printed_ir_parses_back(name):
    case = Case(name)
    for program in [case.program, *([case.backward()] if case.wrt else [])]:
        parsed = pyir.parse(str(program))
        assert str(parsed) == str(program)
        assert parsed.signature == program.signature


def test_a_parsed_backward_pass_runs():
    case = Case("flow_gru_cell")
    parsed = pyir.parse(str(case.backward()))
    parsed.parameters = case.program.parameters
    case.check_backward(pyir.compile(parsed))
