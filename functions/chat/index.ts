export { type ChatApp, type ChatAppOptions, createChatApp } from "./app.ts";
export { admitGuest, guestOf } from "./guests.ts";
export type { SignIn } from "./routes.ts";
