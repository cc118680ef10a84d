"""The checks that are written in Python: each clause of each condition that leads to a refusal.

The validator's modules are compiled once, with a call to `clause` around each. Nothing is written to disk.
"""

import ast
import importlib
import importlib.util
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType
from typing import Any

from .check import Check, Trace

MODULES = [
    *(f"octx.container{name}" for name in (".base", ".loose_files", ".zip_reader", ".zip_structure")),
    *(f"octx.format.{name}" for name in ("arrow_framing", "arrow_metadata", "documents", "extensions", "frontmatter")),
    *(f"octx.format.{name}" for name in ("manifest", "manifest_rules", "paths", "reserved", "strict_json")),
    *(f"octx.format.{name}" for name in ("records", "relations", "structure", "vector_declarations", "vector_tables")),
    *(f"octx.validation.{name}" for name in ("format_layer", "reading", "run", "structure_layer", "vector_layer")),
    "octx.payloads",
]
# A refusal is a `raise`, a call of one of these methods, a reason that is returned or yielded by one of these
# functions, or one that is put in one of these variables.
_REFUSING_METHODS = {"error", "caught", "_refuse", "extend"}
_GIVE_REASONS = {"unsafe_reason", "forbidden", "_faults"}
_HOLD_REASONS = {"danger", "faults"}
# These return whether something is allowed, so each part of their result is a check.
_PREDICATES = {"is_markdown", "is_payload", "_has_type"}
# These are in the validator's modules, but serve writers and readers.
_NOT_VALIDATION = {"dump_jsonl", "_plain", "_raise", "_checked_blocks"}
_MOST_OVERRIDES = 10_000


class _Switchboard:
    """Notes the clauses that hold, and keeps the one that is switched off from holding."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.held: set[str] = set()
        self._off: str | None = None
        self._overrides = 0

    def clause(self, name: str, value: Any, refuses_if: bool) -> Any:
        if bool(value) != refuses_if:
            return value
        if name != self._off:
            self.held.add(name)
            return value
        self._overrides += 1
        if self._overrides > _MOST_OVERRIDES:
            raise RuntimeError("without this check, a loop never ends")
        return not refuses_if

    @contextmanager
    def switched_off(self, name: str) -> Iterator[None]:
        self._off, self._overrides = name, 0
        try:
            yield
        finally:
            self._off = None


SWITCHBOARD = _Switchboard()


class _Wiring(ast.NodeTransformer):
    """Puts each clause of one module behind the switchboard."""

    def __init__(self, module: str) -> None:
        self._module, self._function = module.rpartition(".")[2], ""
        self._uses: Counter[str] = Counter()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if node.name in _NOT_VALIDATION:
            return node
        outer, self._function = self._function, node.name
        self.generic_visit(node)
        if node.name in _PREDICATES and isinstance(last := node.body[-1], ast.Return) and last.value:
            last.value = self._wired(last.value, refuses_if=False)
        self._function = outer
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        if not any(map(self._is_refusal, node.body)):
            return self.generic_visit(node)
        node.test = self._wired(node.test, refuses_if=True)
        node.body = [each if self._is_refusal(each) else self.visit(each) for each in node.body]
        node.orelse = [self.visit(each) for each in node.orelse]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A refusal with no `if` of its own: it is in a loop over faults, or it records a library's error."""
        if not self._is_refusal(node):
            return node
        return ast.If(self._switch(ast.unparse(node), ast.Constant(True), refuses_if=True), [node], [])

    def _is_refusal(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Raise(exc=error):
                return error is not None
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="extend"))):
                return ".issues(" in (text := ast.unparse(statement)) or "breaches" in text
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method))):
                return method in _REFUSING_METHODS
            case ast.Return() | ast.Expr(value=ast.Yield() | ast.YieldFrom()):
                return self._function in _GIVE_REASONS
            case ast.Assign(targets=[ast.Name(id=variable)]):
                return variable in _HOLD_REASONS
        return False

    def _wired(self, test: ast.expr, *, refuses_if: bool) -> ast.expr:
        """`test` with a switch on each part that is enough for a refusal."""
        match test:
            case ast.UnaryOp(op=ast.Not()):
                test.operand = self._wired(test.operand, refuses_if=not refuses_if)
            case ast.NamedExpr(value=ast.BoolOp()):
                test.value = self._wired(test.value, refuses_if=refuses_if)
            case ast.Compare(left=ast.Tuple(elts=left), ops=[ast.NotEq()], comparators=[ast.Tuple(elts=right)]):
                parts: list[ast.expr] = [ast.Compare(a, [ast.NotEq()], [b]) for a, b in zip(left, right, strict=True)]
                return self._wired(ast.BoolOp(ast.Or(), parts), refuses_if=refuses_if)
            case ast.BoolOp() if isinstance(test.op, ast.Or) == refuses_if:
                test.values = [self._wired(part, refuses_if=refuses_if) for part in test.values]
            case ast.BoolOp(values=[*_, ast.BoolOp() as last]):
                test.values[-1] = self._wired(last, refuses_if=refuses_if)
            case _:
                text = ast.unparse(test) if refuses_if else f"not {ast.unparse(test)}"
                return self._switch(text, test, refuses_if=refuses_if)
        return test

    def _switch(self, text: str, value: ast.expr, *, refuses_if: bool) -> ast.expr:
        name = f"{self._module}.{self._function}: {text[:90]}"
        self._uses[name] += 1
        if self._uses[name] > 1:
            name += f" ({self._uses[name]})"
        SWITCHBOARD.names.append(name)
        return ast.Call(ast.Name("_clause", ast.Load()), [ast.Constant(name), value, ast.Constant(refuses_if)], [])


class _WiredLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        tree = _Wiring(fullname).visit(ast.parse(self.get_data(self.path)))
        return compile(ast.fix_missing_locations(tree), self.path, "exec")

    def exec_module(self, module: Any) -> None:
        module._clause = SWITCHBOARD.clause
        super().exec_module(module)


class _WiredFinder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in MODULES:
            return None
        file = f"{path[0]}/{name.rpartition('.')[2]}.py"
        return importlib.util.spec_from_file_location(name, file, loader=_WiredLoader(name, file))


def import_wired() -> None:
    """Import the validator with its switches. This must come before any other import of it."""
    if imported := sys.modules.keys() & MODULES:
        raise RuntimeError(f"{min(imported)} is imported already")
    sys.meta_path.insert(0, _WiredFinder())
    for name in MODULES:
        importlib.import_module(name)


def code_checks() -> Iterator[Check]:
    """One check for each clause."""
    for name in SWITCHBOARD.names:
        yield Check(name, partial(SWITCHBOARD.switched_off, name), partial(_held, name))


def _held(name: str, trace: Trace) -> bool:
    return name in trace.clauses
