export interface Limits {
  /** Model requests per turn. Default 50. */
  requests: number;
  /** Tool calls per turn. Default 200. */
  toolCalls: number;
  /** Model requests per subagent. Default 8. */
  subagentRequests: number;
  /** Tool calls per subagent. Default 16. */
  subagentToolCalls: number;
  /** Subagents started by the model in one turn. Default 16. */
  subagents: number;
  /** Subagents running at once in the session. Default 3. */
  concurrentSubagents: number;
  /** Input plus output since this session was opened, subagents included. Default: no limit. */
  tokens: number;
  /** US dollars since this session was opened, subagents included. The model needs a price. Default: no limit. */
  cost?: number;
  /** The longest time that a `bash` call may ask for. Default 600. */
  commandSeconds: number;
}

/** No tool result is longer. */
export const MAX_RESULT_BYTES = 64 * 1024;
