interface RepositoryTask {
    task: string;
    agent?: string | null;
    /** A git URL without credentials. */
    repository: string;
    /** A whole commit id, so that every attempt starts from the same files. */
    commit: string;
}
interface BatchOptions {
    /** A JSON Schema for each task's answer. */
    output?: Record<string, unknown>;
    /** How often a task may start. Default 3. */
    attempts?: number;
    /** The longest that one attempt may take. Default 3,600. */
    timeoutSeconds?: number;
    /** Silence after which a worker counts as dead. Default 30. */
    heartbeatSeconds?: number;
}

export type { BatchOptions as B, RepositoryTask as R };
