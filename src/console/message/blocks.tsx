import type { VNode } from "preact";
import { fieldsOf, type Role, wordsOfPart } from "../../wire/messages.ts";
import { spellingOf } from "../text/json.ts";
import { type Home, imageOf, Markdown } from "../text/markdown.tsx";
import { Plain } from "../text/plain.tsx";
import type { Block, Exchange } from "../transcript/rows.ts";
import { Attached, type AttachmentSource } from "./attachment.tsx";
import { Fold } from "./fold.tsx";
import { imageIn, imagesWithin, referenceIn } from "./images.ts";
import { outcomeOf, piecesOf } from "./outcome.ts";

interface Setting {
  role: Role;
  home: Home;
  attachments: AttachmentSource;
  startsOpen: boolean;
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : spellingOf(value));

const shownImage = (src: string, home: Home): VNode => (
  <div class="markdown">{imageOf({ src, alt: "Attached image" }, home)}</div>
);

function Result({ value, home }: { value: unknown; home: Home }): VNode {
  return (
    <>
      {piecesOf(value).map((piece) => (
        <>
          {imagesWithin(piece).map((src) => shownImage(src, home))}
          {!(imageIn(piece) && piece !== value) && <Plain text={textOf(piece) || "(empty)"} />}
        </>
      ))}
    </>
  );
}

function ToolUse({ exchange, home, startsOpen }: Setting & { exchange: Exchange }): VNode {
  const { call, result } = exchange;
  const { status, values } = outcomeOf(exchange);
  // The AI SDK keeps an input that it could not parse under another name.
  const given = call?.input ?? call?.part.rawInput;
  const input = given === undefined ? undefined : textOf(given);
  // A part in which nothing is found may keep it under a name that is not known here.
  const unread = [...new Set([input === undefined && call?.part, !values.length && result?.part])]
    .filter(Boolean)
    .map(spellingOf);
  return (
    <Fold
      label={call?.name ?? "Result"}
      gist={input ?? unread[0] ?? textOf(piecesOf(values[0])[0])}
      note={status}
      startsOpen={startsOpen}
    >
      {input !== undefined && <h3>Input</h3>}
      {input !== undefined && <Plain text={input || "(empty)"} />}
      {values.length > 0 && <h3>{status === "failed" ? "Error" : "Result"}</h3>}
      {values.map((value, index) => (
        <Result key={index} value={value} home={home} />
      ))}
      {unread.length > 0 && <h3>As stored</h3>}
      {unread.map((text) => (
        <Plain key={text} text={text} />
      ))}
    </Fold>
  );
}

/** Only a model writes Markdown. What a person or a tool wrote is shown letter for letter. */
function Content({ part, role, home, attachments, startsOpen }: Setting & { part: unknown }): VNode {
  const text = wordsOfPart(part);
  if (text !== undefined) {
    if (role === "assistant") return <Markdown text={text} home={home} />;
    const typed = <Plain text={text} isTyped />;
    return role === "system" ? <Fold {...{ gist: text, startsOpen, children: typed }} /> : typed;
  }
  const [reference, image] = [referenceIn(part), imageIn(part)];
  if (reference) return <Attached reference={reference} source={attachments} />;
  if (image) return shownImage(image, home);
  const { type } = fieldsOf(part);
  return (
    <Fold label={typeof type === "string" ? type : undefined} gist={spellingOf(part)} startsOpen={startsOpen}>
      <Plain text={spellingOf(part)} />
    </Fold>
  );
}

/** One thing that a message holds: text, a picture, reasoning, or a call with its result. */
export function BlockView({ block, ...setting }: Setting & { block: Block }): VNode {
  if (block.kind === "exchange") return <ToolUse exchange={block} {...setting} />;
  if (block.kind === "content") return <Content part={block.part} {...setting} />;
  return (
    <Fold label="Reasoning" gist={block.text || spellingOf(block.part)} startsOpen={setting.startsOpen}>
      {block.text ? <Markdown text={block.text} home={setting.home} /> : <Plain text={spellingOf(block.part)} />}
    </Fold>
  );
}
