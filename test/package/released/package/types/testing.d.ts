import { c as ModelRequest, a as Model } from './model-BK9ToiuF.js';
import { U as Usage } from './results-B2TJs8t0.js';

/** One response: its text, its text and calls, or an error to throw. */
type Step = string | {
    text?: string;
    calls?: readonly {
        tool: string;
        input: unknown;
    }[];
    usage?: Partial<Usage>;
} | Error;
/** Answers from a list in order, or from a function. Fails when the list runs out. `requests` are snapshots. */
declare function scriptedModel(script: readonly Step[] | ((request: ModelRequest) => Step | Promise<Step>), options?: {
    contextWindow?: number;
}): Model & {
    readonly requests: readonly ModelRequest[];
};

export { type Step, scriptedModel };
