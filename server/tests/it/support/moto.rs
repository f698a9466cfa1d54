//! Starts moto, a simulator of AWS that others wrote.

use rollcall::demo::world::HOME_REGION;

use super::app::App;
use super::network::free_port;
use super::process::ChildProcess;

/// Starts moto. Also returns an app whose commands, the AWS CLI included, talk to it.
pub async fn start_moto() -> (App, ChildProcess) {
    let port = free_port();
    let app = App::new(&format!("http://127.0.0.1:{port}"))
        .with_env("AWS_DEFAULT_REGION", HOME_REGION)
        .with_env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
    let command = app.command("moto_server", &["-H", "127.0.0.1", "-p", &port.to_string()]);
    let moto = ChildProcess::start_server(command, port).await;
    (app, moto)
}
