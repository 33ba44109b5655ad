export const SCOPES = ["im:message", "im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly", "im:resource"];
/** Without these it works, but cannot fetch what it has missed in groups. */
export const HISTORY_SCOPES = ["im:chat:readonly", "im:message.group_msg"];

/** For "Permissions & Scopes", "Batch import". */
export const SCOPE_LIST = { scopes: { tenant: [...SCOPES, ...HISTORY_SCOPES], user: [] } };
