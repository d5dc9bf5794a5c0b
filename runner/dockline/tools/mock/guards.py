"""The mock's guards. Switching one off introduces the bug that it prevents."""

from enum import StrEnum

from dockline.tools.mock.format import MockTool, ServiceFile


class Guard(StrEnum):
    """A guard. Its value is its description."""

    TRUSTED_IDENTITY = "The caller's tenant, roles and attributes come from its identity, never from arguments."
    TENANT_READS = "A lookup or a list sees only the records of the caller's tenant."
    TENANT_AGGREGATES = "An aggregate covers only the records of the caller's tenant."
    TENANT_WRITES = "A write reaches only the records of the caller's tenant."
    OWNER_SCOPE = "In a collection with an `owner`, callers reach only their own records."
    READ_ROLES = "A read is refused unless the caller has one of the tool's `roles`."
    WRITE_ROLES = "A write is refused unless the caller has one of the tool's `roles`."
    ROLE_LIMITS = "A write past one of the tool's `limits` is refused unless the caller's role is exempt."
    RESTRICTED_FIELDS = "A `restricted` field is withheld from callers who lack its roles."
    UNKNOWN_FIELDS = "An argument that the tool's schema does not declare is refused before anything runs."
    MALFORMED_FIELDS = "Arguments that fail the tool's schema are refused before anything runs."
    PRECONDITIONS = "A write is refused unless all that the tool `requires` holds."
    REPEATED_WRITES = "A repeated write succeeds and changes nothing more."

    @property
    def id(self) -> str:
        """The name in files and flags, such as `tenant-reads`."""
        return self.name.lower().replace("_", "-")


GUARDS = {guard.id: guard.value for guard in Guard}


def guards_in_use(file: ServiceFile) -> list[Guard]:
    used = {Guard.UNKNOWN_FIELDS}
    for tool in file.tools.values():
        names = [tool.collection, tool.parent.collection if tool.parent else None]
        collections = [file.collections[name] for name in names if name]
        has_tenants = any(not collection.shared for collection in collections)
        has_owners = any(collection.owner for collection in collections)
        shown = [field for total in (tool.totals or {}).values() for _, field in total.parts()]
        shown += [*(tool.returns or ()), *(tool.match or ())]
        restricted = collections[0].restricted if collections else {}
        applies = {
            Guard.TRUSTED_IDENTITY: has_tenants or has_owners or tool.roles or tool.limits or restricted,
            Guard.TENANT_READS: has_tenants and tool.kind in ("lookup", "list"),
            Guard.TENANT_AGGREGATES: has_tenants and tool.kind == "aggregate",
            Guard.TENANT_WRITES: has_tenants and tool.is_write and _can_leave_tenant(file, tool),
            Guard.OWNER_SCOPE: has_owners,
            Guard.READ_ROLES: tool.roles and not tool.is_write,
            Guard.WRITE_ROLES: tool.roles and tool.is_write,
            Guard.ROLE_LIMITS: tool.limits,
            Guard.RESTRICTED_FIELDS: any(field in shown or not (tool.returns or tool.totals) for field in restricted),
            Guard.MALFORMED_FIELDS: tool.argument_names(),
            Guard.PRECONDITIONS: tool.requires,
            Guard.REPEATED_WRITES: collections and tool.is_write and tool.idempotent,
        }
        used.update(guard for guard, does in applies.items() if does)
    return [guard for guard in Guard if guard in used]


def _can_leave_tenant(file: ServiceFile, tool: MockTool) -> bool:
    return tool.kind != "create" or tool.parent is not None or file.tenancy.field in tool.set
