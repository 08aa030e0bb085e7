"""Agents that evolve: their snapshots, the roles that run from one, and what edits one."""

from gaugeblock.agents.evaluators import Evaluator
from gaugeblock.agents.meta import CommandEditor, FunctionEditor, MetaAgent, ModelEditor, Mutation
from gaugeblock.agents.parameters import Parameter
from gaugeblock.agents.records import (
    Assignment,
    Attempt,
    Caps,
    Feedback,
    Grants,
    Host,
    Invalid,
    Parent,
    Task,
)
from gaugeblock.agents.roles import Role, role
from gaugeblock.agents.snapshot import Snapshot

__all__ = [
    "Assignment",
    "Attempt",
    "Caps",
    "CommandEditor",
    "Evaluator",
    "Feedback",
    "FunctionEditor",
    "Grants",
    "Host",
    "Invalid",
    "MetaAgent",
    "ModelEditor",
    "Mutation",
    "Parameter",
    "Parent",
    "Role",
    "Snapshot",
    "Task",
    "role",
]
