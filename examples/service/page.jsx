// An ordinary page of Vercel's `useChat`. React keeps what the model wrote as text.
import { useChat } from "@ai-sdk/react";
import {
  generateId,
  getToolName,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
} from "ai";
import { createRoot } from "react-dom/client";

function Desk({ id, saved }) {
  const { messages, status, error, sendMessage, regenerate, stop, addToolApprovalResponse } = useChat({
    id,
    messages: saved,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const last = messages.at(-1);
  const isBusy = status === "submitted" || status === "streaming";
  const tryAgain = () => (last.role === "user" ? regenerate() : sendMessage());

  return (
    <>
      {messages.map((message) => (
        <article key={message.id} className={message.role}>
          {message.parts.map((part, index) => (
            <Part key={index} part={part} answer={message === last && addToolApprovalResponse} />
          ))}
        </article>
      ))}
      {error && (
        <p role="alert">
          That failed: {error.message} <Button onClick={tryAgain}>Try again</Button>
        </p>
      )}
      {status === "ready" && last && <Button onClick={() => regenerate()}>Regenerate</Button>}
      {isBusy && <Button onClick={stop}>Stop</Button>}
      <form action={(form) => void sendMessage({ text: form.get("text") })}>
        <input name="text" aria-label="Message" autoComplete="off" required />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
      </form>
    </>
  );
}

/** Only the last message can be answered, since a newer one has denied whatever waited. */
function Part({ part, answer }) {
  if (part.type === "text") return part.text && !part.providerMetadata?.mino?.void && <p>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  const isAsked = part.state === "approval-requested";
  const isDenied = part.state === "output-denied" || (isAsked && !answer);
  return (
    <fieldset>
      <legend>{getToolName(part)}</legend>
      <code>{JSON.stringify(part.input)}</code>
      <p>{isDenied ? "Denied." : (part.output ?? part.errorText)}</p>
      {isAsked && answer && (
        <>
          <Button onClick={() => answer({ id: part.approval.id, approved: true })}>Approve</Button>
          <Button onClick={() => answer({ id: part.approval.id, approved: false })}>Deny</Button>
        </>
      )}
    </fieldset>
  );
}

const Button = (props) => <button type="button" {...props} />;

// The chat's id is in the address, so a reload comes back to it.
location.hash ||= generateId();
const id = location.hash.slice(1);
const saved = await (await fetch(`/api/history?${new URLSearchParams({ id })}`)).json();
createRoot(document.querySelector("main")).render(<Desk id={id} saved={saved} />);
