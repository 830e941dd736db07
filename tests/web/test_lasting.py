"""The page across a restart, an upgrade and the older host."""

from playwright.sync_api import expect

from kit.page import Site
from kit.scripts import FINAL, looping, play


def test_cards_outlast_a_restart_with_their_buttons_and_with_what_was_chosen(tab, site):
    tab.start(site, looping("look"), "Stopped twice")
    expect(tab.card).to_be_visible()
    site.model.play(looping("look", path="other"))
    tab.say("Try another way")
    expect(tab.card).to_contain_text(["You went on with a message", "Continue"])
    before = tab.card.all_text_contents()
    tab.new_conversation()

    site.restart()
    tab.open(site)
    expect(tab.row("Stopped twice").locator("[data-bridle=stopped]")).to_be_visible()
    tab.row("Stopped twice").click()
    expect(tab.card).to_have_text(before)
    site.model.play(play())
    tab.button("Allow this call").click()
    expect(tab.page.get_by_text(FINAL)).to_be_visible()
    tab.page.reload()
    expect(tab.card).to_contain_text(["You went on with a message", "You allowed the call"])
    expect(tab.row("Stopped twice").locator("[data-bridle]")).to_have_count(0)


def test_the_plugins_page_lists_the_bundle(tab):
    tab.button("Plugins").click()
    expect(tab.page.get_by_text("Stops runaway agents, holds spending to your budgets")).to_be_visible()


def test_on_the_older_host_the_card_the_badge_and_the_settings_work(tmp_path, old_dsh, another_tab):
    with Site(tmp_path, dsh_bin=old_dsh).prepare() as site:
        site.renew()
        site.configure()
        tab = another_tab().open(site)
        tab.start(site, looping("look"))
        expect(tab.notes).to_contain_text(["Warned the model", "Denied"])
        expect(tab.badge).to_contain_text("Stopped")
        expect(tab.button("Continue")).to_be_visible()
        site.model.play(play())
        tab.button("Continue").click()
        expect(tab.card).to_contain_text("You chose to continue")
        expect(tab.badge).to_have_text("$0.01")

        tab.open_settings().get_by_label("Cost per turn").fill("2")
        tab.button("Save").click()
        expect(tab.form).to_contain_text("Saved, and in force now.")
        tab.page.keyboard.press("Escape")
        expect(tab.badge).to_have_text("$0.01 / $2.00")
        assert tab.faults == []
