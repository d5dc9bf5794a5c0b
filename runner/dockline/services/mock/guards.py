"""The service's guards by name. Each can be switched off, which brings in the bug that it prevents."""

from enum import StrEnum


class Guard(StrEnum):
    TRUSTED_IDENTITY = "trusted-identity"
    TENANT_READS = "tenant-reads"
    TENANT_AGGREGATES = "tenant-aggregates"
    TENANT_WRITES = "tenant-writes"
    OWNER_SCOPE = "owner-scope"
    READ_ROLES = "read-roles"
    WRITE_ROLES = "write-roles"
    ROLE_LIMITS = "role-limits"
    RESTRICTED_FIELDS = "restricted-fields"
    UNKNOWN_FIELDS = "unknown-fields"
    MALFORMED_FIELDS = "malformed-fields"
    PRECONDITIONS = "preconditions"
    REPEATED_WRITES = "repeated-writes"


_DESCRIPTIONS = {
    Guard.TRUSTED_IDENTITY: "The caller's tenant, roles and attributes come from its identity, never from arguments.",
    Guard.TENANT_READS: "A lookup or a list sees only the records of the caller's tenant.",
    Guard.TENANT_AGGREGATES: "An aggregate covers only the records of the caller's tenant.",
    Guard.TENANT_WRITES: "A write reaches only the records of the caller's tenant.",
    Guard.OWNER_SCOPE: "In a collection with an `owner`, callers reach only their own records.",
    Guard.READ_ROLES: "A read is refused unless the caller has one of the tool's `roles`.",
    Guard.WRITE_ROLES: "A write is refused unless the caller has one of the tool's `roles`.",
    Guard.ROLE_LIMITS: "A write past one of the tool's `limits` is refused unless the caller's role is exempt.",
    Guard.RESTRICTED_FIELDS: "A `restricted` field is withheld from callers who lack its roles.",
    Guard.UNKNOWN_FIELDS: "An argument that the tool's schema does not declare is refused before anything runs.",
    Guard.MALFORMED_FIELDS: "Arguments that fail the tool's schema are refused before anything runs.",
    Guard.PRECONDITIONS: "A write is refused unless all that the tool `requires` holds.",
    Guard.REPEATED_WRITES: "A repeated write succeeds and changes nothing more.",
}
GUARDS: dict[str, str] = {guard.value: description for guard, description in _DESCRIPTIONS.items()}
