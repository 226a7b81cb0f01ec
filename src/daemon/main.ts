#!/usr/bin/env node
// Node's own modules first: their compiled code is cached only for V8's default flags.
import 'node:net';
import 'node:os';
import 'node:tty';
import { tuneEngine } from '../protocol/engine.ts';

tuneEngine();
await import('./cli.ts');
