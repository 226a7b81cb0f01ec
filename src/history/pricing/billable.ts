import type { Usage } from '../usage/tokens.ts';

/** What decides the rates of a request. The keys are those of a `usage_sample` line. */
export interface PricingIdentity {
  readonly agent?: string;
  readonly execution_provider?: string;
  /** `api` or `subscription`, where known. */
  readonly billing_route?: string;
  readonly model?: string;
  readonly service_tier?: string;
  readonly speed?: string;
  readonly inference_geo?: string;
}

/** One request to a model. */
export interface Billable {
  readonly identity: PricingIdentity;
  readonly usage: Usage;
  /** The agent's own figure, which is kept as given. */
  readonly reportedUsd?: number;
}

export function sameIdentity(a: PricingIdentity, b: PricingIdentity): boolean {
  return (
    a === b ||
    (a.model === b.model &&
      a.agent === b.agent &&
      a.execution_provider === b.execution_provider &&
      a.billing_route === b.billing_route &&
      a.service_tier === b.service_tier &&
      a.speed === b.speed &&
      a.inference_geo === b.inference_geo)
  );
}
