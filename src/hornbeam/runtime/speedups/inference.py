"""From a function's bytecode to its typed SSA form, by only those of Numba's passes that kernels need."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import types
from numba.core import bytecode, errors, interpreter, ir_utils, ssa, typeinfer
from numba.core.registry import cpu_target
from numba.core.rewrites import static_binop, static_getitem

_REWRITES = (
    static_binop.DetectStaticBinops,
    static_getitem.RewriteConstGetitems,
    static_getitem.RewriteConstSetitems,
)


class Typed(NamedTuple):
    code: Any
    variables: dict[str, Any]
    result: Any
    calls: dict[Any, Any]


class _Interpreter(interpreter.Interpreter):  # type: ignore[misc]
    def post_process(self, peepholes: list[Any], code: Any) -> Any:
        return interpreter.peep_hole_list_to_tuple(code)  # The others are for `with`, `try` and dicts.


@cache
def _ssa_form(function: Callable[..., Any]) -> Any:
    identity = bytecode.FunctionIdentity.from_function(function)
    code = _Interpreter(identity).interpret(bytecode.ByteCode(identity))
    for rewrite in (kind() for kind in _REWRITES):
        for label, block in code.blocks.items():
            if rewrite.match(code, block, None, None):
                code.blocks[label] = rewrite.apply()
    code = ssa.reconstruct_ssa(code)
    code._definitions = ir_utils.build_definitions(code.blocks)
    return code


def is_simple_builtin(callee: Any, arguments: Any) -> bool:
    """Numba would compile a function for each of these calls, where an instruction or two will do."""
    is_known = getattr(callee, "typing_key", None) in (min, max, int)
    return is_known and all(isinstance(kind, types.Number | types.Boolean) for kind in arguments)


@cache
def resolved(callee: Any, arguments: tuple[Any, ...]) -> Any:
    """The signature of a call."""
    context, plain = cpu_target.typing_context, tuple(map(types.unliteral, arguments))
    if plain != arguments and isinstance(plain[0], types.Number | types.Boolean | types.Array):
        return resolved(callee, plain)
    if not is_simple_builtin(callee, plain):
        return context.resolve_function_type(callee, arguments, {})
    result = context.unify_types(*plain)
    is_truncated = callee.typing_key is int and result not in types.integer_domain
    return (types.int64 if is_truncated else result)(*plain)


class _RememberingContext:
    """Numba's typing context works out each call anew, by trying every overload."""

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, callee: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return cpu_target.typing_context.resolve_function_type(callee, arguments, keywords)
        return resolved(callee, tuple(arguments))

    def resolve_setitem(self, *arguments: Any) -> Any:
        return resolved(self.resolve_value_type(operator.setitem), arguments)

    resolve_getattr = staticmethod(cache(cpu_target.typing_context.resolve_getattr))


def infer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Typed:
    code, context = _ssa_form(function), _RememberingContext()
    inferer = typeinfer.TypeInferer(context, code, errors.WarningsFixer(errors.NumbaWarning))
    with context.callstack.register(cpu_target.target_context.target, inferer, code.func_id, arguments):
        for position, (name, kind) in enumerate(zip(code.arg_names, arguments, strict=True)):
            inferer.seed_argument(name, position, kind)
        inferer.build_constraint()
        inferer.propagate()
        return Typed(code, *inferer.unify())
