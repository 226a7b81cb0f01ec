#!/usr/bin/env node
import { exitWhenOutputCloses, runProgram } from '../protocol/program.ts';
import { HUB } from './cli/commands.ts';

exitWhenOutputCloses();
await runProgram(HUB, async (invocation, command) => command?.run(invocation));
