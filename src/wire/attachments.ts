import {
  type Attachments,
  attachmentName,
  pathOfReference,
  type RawAttachments,
  referenceTo,
} from "../contract/attachments.ts";

/** What the library and the client both make of the raw files. */
export function attachmentsOver(raw: RawAttachments, nonce: () => string): Omit<Attachments, "links" | "copyToFiles"> {
  return {
    raw,
    async add(content, options = {}) {
      const file = content as Partial<File>;
      const [id, name] = [nonce() + nonce(), attachmentName(options.name ?? file.name)];
      const contentType = options.contentType || file.type || undefined;
      const { size } = await raw.write(`${id}/${name}`, content, { ...options, contentType });
      return { reference: referenceTo({ id, name, size, contentType: contentType ?? "" }), name, size };
    },
    read: async (reference, options) => raw.read(pathOfReference(reference), options),
    stat: async (reference) => raw.stat(pathOfReference(reference)),
  };
}
