#!/usr/bin/env node
import { Command } from "commander";

await new Command("haversack").description("Each agent session's files and history, in a bucket.").parseAsync();
