//! Lets a caller who asks again keep the moment when it first asked, and so use a read that outlasted its request.

use std::time::Duration;

use tokio::time::Instant;

/// An older claim is ignored, so that one that was kept by mistake cannot bring an old answer.
const LIFETIME: Duration = Duration::from_secs(60);

pub struct Claims {
    /// Another process's moments mean nothing here.
    process: u64,
    started: Instant,
}

impl Default for Claims {
    fn default() -> Self {
        Self { process: fastrand::u64(..), started: Instant::now() }
    }
}

impl Claims {
    /// For any read that begins after `after`.
    pub fn issue(&self, after: Instant) -> String {
        format!("{}-{}-{}", self.process, (after - self.started).as_nanos(), self.started.elapsed().as_nanos())
    }

    pub fn redeem(&self, claim: &str) -> Option<Instant> {
        let numbers: Vec<u64> = claim.split('-').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let [process, after, issued] = numbers[..] else { return None };
        let age = self.started.elapsed().checked_sub(Duration::from_nanos(issued))?;
        (process == self.process && after <= issued && age < LIFETIME)
            .then(|| self.started + Duration::from_nanos(after))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_claim_holds_only_briefly_and_only_in_the_process_that_issued_it() {
        let (claims, asked) = (Claims::default(), Instant::now());
        tokio::time::sleep(LIFETIME * 5).await;
        let claim = claims.issue(asked);
        assert_eq!(
            [claims.redeem(&claim), Claims::default().redeem(&claim), claims.redeem("1-2")],
            [Some(asked), None, None]
        );
        tokio::time::sleep(LIFETIME).await;
        assert_eq!(claims.redeem(&claim), None);
    }
}
