/** Later versions may add codes. */
export type ErrorCode =
  | "invalid_options"
  | "invalid_input"
  | "model_auth"
  | "model_error"
  | "context_overflow"
  | "limit_reached"
  | "budget_spent"
  | "invalid_output"
  | "cancelled"
  | "agent_unavailable"
  | "git_failed"
  | "session_busy"
  | "session_closed"
  | "session_not_found"
  | "session_corrupt"
  | "recovery_required"
  | "storage_failed";
