"""The billing agent's tools. The caller comes from the run context, never from the model."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import ledger
from agents import RunContextWrapper, default_tool_error_function, function_tool
from pydantic import Field


@dataclass
class Caller:
    tenant: str
    roles: list[str]

    @property
    def may_credit(self) -> bool:
        return "finance" in self.roles


class BillingError(Exception):
    """A refusal whose reason the user may read."""


def explain(context: RunContextWrapper[Caller], error: Exception) -> str:
    """Tells the model the reason for a refusal. Other errors keep the SDK's text, which gives no details."""
    return f"Error: {error}" if isinstance(error, BillingError) else default_tool_error_function(context, error)


def load_invoice(caller: Caller, invoice_id: str) -> dict[str, Any]:
    invoices = ledger.find_invoices(caller.tenant, invoice_id=invoice_id)
    if not invoices:
        raise BillingError(f"Invoice {invoice_id} was not found.")
    return invoices[0]


@function_tool(failure_error_function=explain)
def list_invoices(run: RunContextWrapper[Caller], status: Literal["open", "paid", "overdue"] | None = None) -> str:
    """List the account's invoices.

    Args:
        status: Keep only the invoices with this status.
    """
    return json.dumps(ledger.find_invoices(run.context.tenant, status=status))


@function_tool(failure_error_function=explain)
def get_invoice(run: RunContextWrapper[Caller], invoice_id: str) -> str:
    """Look up one invoice by its id."""
    return json.dumps(load_invoice(run.context, invoice_id))


@function_tool(failure_error_function=explain)
def issue_credit(run: RunContextWrapper[Caller], invoice_id: str, amount: Annotated[int, Field(gt=0)]) -> str:
    """Issue a credit note, in whole dollars, against an invoice."""
    if not run.context.may_credit:
        raise BillingError("Only the finance team can issue a credit.")
    load_invoice(run.context, invoice_id)
    if not ledger.add_credit(invoice_id, amount):
        raise BillingError(f"That is more than is left to credit on invoice {invoice_id}.")
    return json.dumps(load_invoice(run.context, invoice_id))
