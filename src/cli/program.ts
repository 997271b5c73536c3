import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { MAIN_LOG } from "../contract/history.ts";
import { field } from "./commands/metadata-fields.ts";
import { DEFAULT_FOLDER } from "./local.ts";
import { duration, grant, host, port, positive, quota, scopes, shard, webUrl, whole } from "./values.ts";

type Action = (...args: never[]) => Promise<void>;

/** Gives the actions of a module by name. The module is loaded only when one of them runs. */
function lazily<Name extends string>(load: () => Promise<Record<Name, Action>>): (name: Name) => Action {
  return (name) =>
    async (...args) =>
      (await load())[name](...args);
}

const server = lazily(() => import("./commands/serve.ts"));
const tokens = lazily(() => import("./commands/token.ts"));
const sessions = lazily(() => import("./commands/sessions.ts"));
const imports = lazily(() => import("./commands/import.ts"));
const browse = lazily(() => import("./commands/browse.ts"));
const change = lazily(() => import("./commands/change.ts"));
const download = lazily(() => import("./commands/download.ts"));
const sharing = lazily(() => import("./commands/shares.ts"));
const folders = lazily(() => import("./commands/sync.ts"));
const backups = lazily(() => import("./commands/backup.ts"));
const versions = lazily(() => import("./commands/versions.ts"));
const operator = lazily(() => import("./commands/tenants.ts"));
const upkeep = lazily(() => import("./commands/upkeep.ts"));

export const program = new Command("haversack")
  .description("Keeps each agent session's files and history in an S3 or R2 bucket, or in a local folder.")
  .version(createRequire(import.meta.url)("haversack/package.json").version)
  .exitOverride()
  .showHelpAfterError("(--help shows the options and some examples)")
  .addHelpText(
    "after",
    `
To begin:
  haversack serve                     then, in the same folder:
  haversack import chat.jsonl
  haversack history chat --last 5

Commands use the service at --url, or else the bucket S3_BUCKET, or else the local folder.`,
  );

function command(usage: string, summary: string, action: Action, examples: readonly string[]): Command {
  return program
    .command(usage)
    .description(summary)
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  haversack ${example}`).join("\n")}`)
    .action((...args) => action(...(args as never[])))
    .optionsGroup("Where:")
    .addOption(new Option("--data <folder>", "the local folder").env("HAVERSACK_DATA").default(DEFAULT_FOLDER.commands))
    .optionsGroup("Options:");
}

const JSON_LINES = ["--json", "print JSON, one object a line"] as const;
const LOG = ["--log <name>", "which of the session's logs", MAIN_LOG] as const;
const EXPIRES = ["--expires <time>", "how long it lasts, such as 15m or 7d; 1h by default", duration] as const;

function commandAs(...definition: Parameters<typeof command>): Command {
  return command(...definition)
    .option(...JSON_LINES)
    .optionsGroup("Who:")
    .addOption(new Option("--tenant <id>", 'in a local folder, "local" by default').env("HAVERSACK_TENANT"))
    .addOption(new Option("--user <id>", 'in a local folder, "me" by default').env("HAVERSACK_USER"))
    .optionsGroup("Options:");
}

const urlOption = (): Option =>
  new Option("--url <url>", "a running service").env("HAVERSACK_URL").argParser(webUrl).helpGroup("Where:");

const tokenOption = (): Option =>
  new Option("--token <token>", "in place of one signed with the secret").env("HAVERSACK_TOKEN").helpGroup("Who:");

function sessionCommand(...definition: Parameters<typeof command>): Command {
  return commandAs(...definition)
    .addOption(urlOption())
    .addOption(tokenOption().conflicts(["tenant", "user"]));
}

const LABEL = ["--label <label>", "keep what this replaces, so that undo can bring it back"] as const;

function fileCommand(...definition: Parameters<typeof command>): Command {
  const place = new Option("--in <place>", "the session's notes, or a shared workspace named in place of the session");
  return sessionCommand(...definition).addOption(
    place.choices(["session", "notes", "user", "tenant"]).default("session").helpGroup("Where:"),
  );
}

command("serve", "run the service, on S3_BUCKET or else on a local folder", server("serve"), [
  "serve",
  "serve --host 0.0.0.0 --port 8080",
])
  .addOption(new Option("--port <number>", "0 picks a free one").env("PORT").argParser(port).default(8787))
  .option("--host <address>", "the address to listen on", host, "127.0.0.1")
  .addOption(new Option("--sweep-every <time>", "0 turns the sweep off").argParser(duration).default(600, "10m"))
  .option("--shard <i/n>", "sweep only this share, beside servers that have the others", shard)
  .option("--json", "print the address as JSON, in place of the welcome");

commandAs("token", "sign an API token", tokens("token"), [
  "token --tenant acme --user u1 --expires 7d",
  "token --session chat --scope read --grant tenant:handbook=read",
])
  .option(
    "--scope <list>",
    "read, write, admin, operator, or narrow ones such as history:read; read,write by default",
    scopes,
  )
  .option("--session <id>", "bind it to this session")
  .option("--grant <workspace=access>", "let it reach a shared workspace; may be repeated", grant)
  .option(...EXPIRES);

sessionCommand("sessions", "list sessions, most recently active first", sessions("sessions"), [
  "sessions --limit 10",
  "sessions --where pinned=true --where archived=null",
])
  .option("-n, --limit <count>", "no more than this many", positive)
  .option("--where <name=value>", "only those whose metadata has this field; may be repeated", field);

sessionCommand("search <words...>", "find words in titles and messages, newest first", sessions("search"), [
  "search refund oslo",
  "search '\"cable car\"' --session trip",
])
  .option("--session <id>", "only in this session")
  .option(...LOG)
  .option("-n, --limit <count>", "no more than this many", positive);

sessionCommand("update <session>", "change a session's title or metadata", sessions("update"), [
  "update chat --title 'Winter trip'",
  "update chat --set archived=true --set pinned=null --no-touch",
])
  .option("--title <text>", "the new title")
  .option("--set <name=value>", "a field of the metadata, which null removes; may be repeated", field)
  .option("--no-touch", "keep its place in the list");

fileCommand("ls <session> [path]", "list files", browse("ls"), [
  "ls chat out",
  "ls chat --glob '*.csv'",
  "ls --in tenant handbook",
])
  .option("-r, --recursive", "everything below the directory")
  .option("--glob <pattern>", "only names that match, at any depth");

fileCommand("cat <session> <paths...>", "print files", browse("cat"), ["cat chat out/report.md"]);

fileCommand("put <session> <source> [path]", "upload a file or a folder", change("put"), [
  "put chat report.md out/",
  "put chat ./workspace /",
  "put chat - notes.txt < notes.txt",
])
  .option(...LABEL)
  .option("--no-clobber", "refuse to replace a file");

fileCommand("get <session> [path] [target]", "download a file or a directory", download("get"), [
  "get chat out/report.md",
  "get chat / ./workspace",
]);

fileCommand("sync <session> <folder>", "make a local folder and the files agree", folders("syncFolder"), [
  "sync chat ./work",
  "sync chat ./work --pull --dry-run",
  "sync chat ./work --watch",
])
  .addOption(new Option("--push", "change only the bucket").conflicts("pull"))
  .option("--pull", "change only the folder")
  .addOption(new Option("--dry-run", "say what would change, and change nothing").conflicts("watch"))
  .option("--watch", "go on syncing until interrupted")
  .addOption(new Option("--every <time>", "the pause of a watch").argParser(duration).default(2, "2s"));

fileCommand("rm <session> [paths...]", "delete files, or a whole session", change("rm"), [
  "rm chat draft.md",
  "rm chat -r out",
  "rm chat --session",
])
  .option(...LABEL)
  .option("-r, --recursive", "directories too, with all that they hold")
  .addOption(new Option("--session", "the session itself: its files, notes, logs and state").conflicts("label"));

fileCommand("grep <session> <pattern> [path]", "search files, by RE2 syntax", browse("grep"), [
  "grep chat 'TODO|FIXME'",
  "grep chat -iF 'total (usd)' --glob '*.csv'",
])
  .option("-i, --ignore-case", "match either case")
  .option("-F, --fixed-strings", "take the pattern as plain text")
  .option("-l, --files-with-matches", "print only the files' paths")
  .option("--glob <pattern>", "only files whose names match");

const FORCE = ["--force", "also replace what has changed since; that is kept as a version"] as const;

fileCommand("changes <session> <label>", "list what a label changed", versions("changes"), [
  "changes chat reply-7 --diff",
]).option("--diff", "print a unified diff of each text file");

fileCommand("undo <session> <label>", "put back what a label changed", versions("undo"), ["undo chat reply-7"]).option(
  ...FORCE,
);

fileCommand("redo <session> <label>", "take back an undo", versions("redo"), ["redo chat reply-7"]).option(...FORCE);

fileCommand("versions <session> <path> [version]", "list earlier versions, or print one", versions("versions"), [
  "versions chat out/report.md",
]);

fileCommand("link <session> <path>", "sign a URL that needs no token", browse("link"), [
  "link chat out/report.pdf --expires 1d",
  "link chat inbox/scan.png --upload",
])
  .option(...EXPIRES)
  .option("--upload", "to create the file with PUT")
  .addOption(new Option("--directory", "to read any file below a directory").conflicts("upload"));

sessionCommand("history <session>", "print a history as JSONL", sessions("history"), [
  "history chat > chat.jsonl",
  "history chat --last 5 --follow",
])
  .option(...LOG)
  .addOption(new Option("-n, --last <count>", "only the newest entries").argParser(whole).conflicts(["from", "limit"]))
  .option("--from <position>", "start here, counting from 0", whole)
  .option("--limit <count>", "no more than this many", whole)
  .addOption(new Option("-f, --follow", "go on printing entries as they are added").conflicts("limit"));

sessionCommand("import <source>", "import a JSONL file, a folder of them, or a zip", imports("importFiles"), [
  "import chat.jsonl",
  "import ./transcripts",
  "import chat.zip",
  "import ~/.claude/projects --salvage",
  "import part-2.jsonl --session chat --append",
])
  .option("--session <id>", "by default, the id that the file's name stands for")
  .option("--log <name>", 'which of the session\'s logs; "main" unless the framework has another')
  .option("--append", "add the file after a history that is not its beginning")
  .option("--salvage", "drop the lines that are not JSON, and report them")
  .option("--per-user", "give each user's folder in an AgentScope tree to that user")
  .option("--no-times", "date the sessions from now, not by their files");

sessionCommand("export <session> [file]", "save a session as a zip archive", download("exportSession"), [
  "export chat",
  "export chat chat.jsonl      (the history alone, as import takes it)",
  "export chat - > chat.zip",
]);

sessionCommand("share <session>", "make a link to a read-only view of a thread", sharing("share"), [
  "share chat",
  "share chat --up-to msg-4 --files --expires 7d",
])
  .option("--up-to <id>", "the last message to show; by default, the last one now")
  .addOption(new Option("--entries <count>", "show this many first entries").argParser(positive).conflicts("upTo"))
  .option(...LOG)
  .option("--files", "show the session's files too")
  .option("--expires <time>", "how long it lasts, such as 7d; until it is revoked by default", duration);

sessionCommand("shares <session>", "list a session's shares", sharing("shares"), ["shares chat"]);

sessionCommand("unshare <session> <id>", "revoke a share", sharing("unshare"), [
  "unshare chat 0mxk2c8w0-5e0c9a41d7b3f268",
]);

/** These never take a tenant or a user from the environment. */
function tenantCommand(...definition: Parameters<typeof command>): Command {
  return command(...definition)
    .option(...JSON_LINES)
    .option("--tenant <id>", "which tenant")
    .addOption(urlOption())
    .addOption(tokenOption().conflicts(["tenant", "by"]))
    .addOption(new Option("--by <name>", "who is named in the log; your login by default").helpGroup("Who:"));
}

const ONE_USER = ["--user <id>", "only this user of the tenant"] as const;

command("tenants", "list the tenants that have data", operator("tenants"), ["tenants"])
  .option(...JSON_LINES)
  .addOption(urlOption())
  .addOption(tokenOption());

tenantCommand("usage", "say how much a tenant or a user stores", operator("usage"), ["usage --tenant acme --user u1"])
  .option(...ONE_USER)
  .option("--exact", "count every object now, in place of asking what the sweep has recorded");

tenantCommand("policy", "show or change a tenant's quota and suspension", operator("policy"), [
  "policy --tenant acme --quota 10GB",
  "policy --tenant acme --suspend",
])
  .option("--quota <size>", "such as 500MB or 2GiB; none removes it", quota)
  .addOption(new Option("--suspend", "refuse the tenant's writes").conflicts("resume"))
  .option("--resume", "lift the suspension")
  .addOption(
    new Option("--delete", "lift the quota, the suspension and every revocation").conflicts([
      "quota",
      "suspend",
      "resume",
      "user",
    ]),
  )
  .addOption(new Option("--user <id>", "show this user's revocation too").conflicts(["quota", "suspend", "resume"]));

tenantCommand("revoke", "void the tokens, links and shares issued so far", operator("revoke"), [
  "revoke --tenant acme --user u1",
  "revoke --tenant acme --user u1 --lift",
])
  .option(...ONE_USER)
  .option("--lift", "take the revocation back");

tenantCommand("erase", "delete all that a tenant or a user has stored", operator("erase"), [
  "erase --tenant acme --user u1 --yes",
])
  .option(...ONE_USER)
  .option("--if-suspended", "only where the tenant is suspended: after a move, that is the old bucket")
  .requiredOption("--yes", "confirm it, since it cannot be undone");

command("sweep", "remove expired sessions, and what crashes left behind", upkeep("sweep"), ["sweep --dry-run"])
  .option(...JSON_LINES)
  .option("--due", "visit only what is due, and not the whole bucket")
  .option("--shard <i/n>", "do only this share of the work, such as 2/8", shard)
  .option("--dry-run", "count, and change nothing");

command("doctor", "say whether a bucket is safe to use, and how fast", upkeep("doctor"), ["doctor"]).option(
  ...JSON_LINES,
);

/** These never take a tenant from the environment, which would narrow a backup unnoticed. */
function backupCommand(...definition: Parameters<typeof command>): Command {
  return command(...definition)
    .option(...JSON_LINES)
    .option("--tenant <id>", "only this tenant")
    .option("--user <id>", "only this user of the tenant");
}

backupCommand("backup <folder>", "copy what has changed to a folder or another bucket", backups("backup"), [
  "backup ./backup",
  "backup s3://backups/acme --tenant acme",
]);

backupCommand("restore <folder>", "bring back from a backup what is missing", backups("restore"), [
  "restore ./backup",
  "restore ./backup --tenant acme --user u1 --session chat",
])
  .option("--session <id>", "only this session of the user")
  .option("--overwrite", "replace live sessions, and the files of live workspaces");

backupCommand("verify [folder]", "read the bucket, or a backup, against its checksums", backups("verify"), [
  "verify",
  "verify ./backup",
]);
