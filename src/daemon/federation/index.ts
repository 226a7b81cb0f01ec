/** One entry for both sides, since each further one splits the daemon's own code into more files. */
export { Exporter } from './exporter.ts';
export { RemoteHosts } from './remote-hosts.ts';
