// These are Temporal's default limits, less some room for its own records and for a codec.

/** No argument, return value or answer to a query may be larger. */
export const PAYLOAD_BYTES = 2_000_000;
export const PAYLOAD_LIMIT = "Temporal's payload limit of 2 MB";

/** A batch's results share this. The rest of its history takes under 10 MB, and 12,000 of 51,200 events. */
const RESULTS_BYTES = 40_000_000;
export const HISTORY_LIMIT = "Temporal's history limit of 50 MB";

export const MAX_TASKS = 2000;
export const TASKS_LIMIT = "Temporal's limit of 2,000 pending activities";

/** Each result gets an equal share of the bytes, so that no task can crowd out another. */
export const resultBytes = (tasks: number) => Math.min(PAYLOAD_BYTES, Math.floor(RESULTS_BYTES / tasks));

export const bytesOf = (value: unknown) => new TextEncoder().encode(JSON.stringify(value)).length;
